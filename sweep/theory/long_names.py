"""What the variables of `theorem_bounds` mean. The cube has the same variables."""

LONG_NAMES = {
    "eta_max": "largest η that the result allows",
    "log10_eta_max": "log10 of the largest η that the result allows",
    "log10_width_min": "log10 of the least width that the result demands",
    "binding": "condition that sets the width, or the hypothesis that fails",
    "applies": "whether the data meet the result's hypotheses",
    "lambda_min_g": "λ, least eigenvalue of the limiting G",
    "lambda_min_h": "μ, least eigenvalue of the limiting H",
    "pairwise_independent": "whether no input is a multiple of another",
    "capital_lambda": "Λ of Corollary 4.8",
    "log10_capital_lambda": "log10 of Λ",
    "capital_lambda_rate": "Λ as a multiple of Theorem 4.3's rate",
}
