"""Finding what a store lacks, mending and growing it, and putting results into it."""
