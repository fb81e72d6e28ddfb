"""The methods' own options. Methods that share an option share its declaration."""

from lowdim._methods.declaration import Option


def _one_or_two_numbers(text: str) -> float | tuple[float, float]:
    try:
        negative, comma, positive = text.partition(",")
        return (float(negative), float(positive)) if comma else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number like 0.5, or two like -0.4,0.6.") from None


WHITEN = Option("whiten", "give every component variance 1.", bool)
ROTATE = Option(
    "rotate",
    "varimax, or oblimin if they may correlate: factors that one can name.",
    ("varimax", "oblimin"),
    "HOW",
    makes_factors=True,
)
PERPLEXITY = Option("perplexity", "about how many neighbours each row heeds (30).", float, "X")
MAX_ITER = Option("max_iter", "the number of steps.", int)
EXAGGERATION = Option("exaggeration", "late attraction; above 1 draws groups tighter.", float, "X")
PCA_DIMS = Option("pca_dims", "columns that PCA leaves first (50); 0 for no PCA.", int)
METRIC = Option(
    "metric",
    "euclidean (default), cosine or manhattan; precomputed maps a table of distances.",
    ("euclidean", "cosine", "manhattan", "precomputed"),
    "NAME",
    needs_all_rows=("precomputed",),
)
SEARCH = Option(
    "search",
    "auto (default), exact or approximate neighbours.",
    ("auto", "exact", "approximate"),
    "HOW",
)
NEIGHBORS = Option("neighbors", "neighbours joined to each row.", int, parameter="n_neighbors")
MIN_DIST = Option("min_dist", "how closely rows may pack, from 0 to 1 (0.1).", float, "X")
LANDMARKS = Option("landmarks", "rows that stand for a large table.", int, parameter="n_landmarks")
THRESHOLD = Option(
    "threshold", "least correlation to keep: 0.5, or -0.4,0.6.", _one_or_two_numbers, "R"
)
CORR_METHOD = Option(
    "corr_method",
    "pearson (default), spearman or kendall.",
    ("pearson", "spearman", "kendall"),
    "NAME",
    parameter="method",
    needs_all_rows=("spearman", "kendall"),
)
MAX_COLLINEARITY = Option("max_collinearity", "of a pair beyond this, keep one (0.9).", float, "R")
BINS = Option("bins", "bins for each measurement.", int)
_KERNELS = ("rbf", "poly", "sigmoid", "cosine", "linear")
KERNEL = Option("kernel", "rbf (default), poly, sigmoid, cosine or linear.", _KERNELS, "NAME")
GAMMA = Option("gamma", "the kernel's coefficient.", float, "X", only_with=(KERNEL, _KERNELS[:3]))
DEGREE = Option("degree", "the poly kernel's degree (3).", int, only_with=(KERNEL, ("poly",)))
