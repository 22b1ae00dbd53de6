"""How the innermost loops become machine code. Nothing here knows about networks."""
