"""The methods. To add one, declare it here and list it in `METHODS`."""

from dataclasses import replace

from lowdim._methods import declaration as d
from lowdim._methods import options as o
from lowdim._methods.declaration import LargeInput, Method, Shortcuts, TargetUse

_SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
_FEWER_SIZES = Shortcuts((1, 2, 3, 5, 10, 20, 50, 100), sizes_nest=True)
_CURVED_SIZES = (2, 3, 5, 10, 20)

PCA = Method(
    name="pca", title="PCA", estimator="pca:PCA", kind=d.COMPONENTS, target=TargetUse.UNUSED,
    large_input=LargeInput.FIT_ON_MOMENTS, sizes_nest=True, compare_sizes=_SIZES,
    shortcuts=_FEWER_SIZES, options=(o.WHITEN, o.ROTATE, o.METRIC),
    defaults={"n_components": 0.9},
    column_prefix="pc", takes_share=True, tested_by_shuffling=True, runs_on_gpu=True,
    purpose="Compress, denoise, or feed another model", default_size="0.9 of the variance",
)  # fmt: skip
TSNE = Method(
    name="tsne", title="t-SNE", estimator="tsne:TSNE", kind=d.NEIGHBOR_MAP, target=TargetUse.UNUSED,
    large_input=LargeInput.FIT_ON_SAMPLE, sizes_nest=False, compare_sizes=(2, 3),
    shortcuts=Shortcuts((2,), sizes_nest=False, folds_in_turn=True),
    # It keeps neighbours and not directions, so a linear fit to an amount can make no use of it.
    compared_when=lambda has_classes, is_sparse: has_classes, most_dims=lambda classes: 3,
    options=(o.PERPLEXITY, o.MAX_ITER, o.EXAGGERATION, o.PCA_DIMS, o.METRIC, o.SEARCH),
    runs_on_gpu=True, lead_in=50,
    purpose="See groups on a map",
)  # fmt: skip
UMAP = Method(
    name="umap", title="UMAP", estimator="umap:UMAP", kind=d.NEIGHBOR_MAP, target=TargetUse.UNUSED,
    large_input=LargeInput.FIT_ON_SAMPLE, sizes_nest=False, compare_sizes=(2, 3),
    shortcuts=Shortcuts((2,), sizes_nest=False, folds_in_turn=True),
    compared_when=TSNE.compared_when, most_dims=lambda classes: 100,
    options=(o.NEIGHBORS, o.MIN_DIST, o.PCA_DIMS, o.METRIC, o.SEARCH), lead_in=50,
    yardstick="UMAP",
    purpose="A map too, or up to 100 dimensions",
)  # fmt: skip
CORRELATION = Method(
    name="corr", title="Correlation selection", estimator="correlation:CorrelationSelector",
    kind=d.SELECTION, target=TargetUse.OPTIONAL, large_input=LargeInput.FIT_ON_MOMENTS,
    sizes_nest=True, compare_sizes=_SIZES, shortcuts=_FEWER_SIZES,
    options=(o.THRESHOLD, o.CORR_METHOD, o.MAX_COLLINEARITY),
    purpose="Keep your own columns, by correlation", default_size="All that repeat no other",
)  # fmt: skip
CHI2 = Method(
    name="chi2", title="Chi-squared selection", estimator="chi2:Chi2Selector", kind=d.SELECTION,
    target=TargetUse.REQUIRED, large_input=LargeInput.NEEDS_ALL_ROWS, sizes_nest=True,
    compare_sizes=_SIZES, shortcuts=_FEWER_SIZES,
    compared_when=lambda has_classes, is_sparse: has_classes, options=(o.BINS,),
    purpose="Keep the columns that tell classes apart", default_size="10",
)  # fmt: skip
TREES = Method(
    name="trees", title="Tree selection", estimator="trees:TreeSelector", kind=d.SELECTION,
    target=TargetUse.REQUIRED, large_input=LargeInput.FIT_ON_SAMPLE, sizes_nest=True,
    # Short of one column, an interaction is lost whole, so no small size is left out.
    compare_sizes=(1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 30, 50, 100),
    shortcuts=Shortcuts((1, 2, 3, 4, 5, 6, 7, 10, 20, 50, 100), sizes_nest=True),
    finds_interactions=True,
    purpose="Keep columns that matter, even through curves or only together",
    default_size="All that beat shuffled copies",
)  # fmt: skip
LDA = Method(
    name="lda", title="LDA", estimator="lda:LDA", kind=d.AXES, target=TargetUse.CLASSES,
    large_input=LargeInput.FIT_ON_MOMENTS, sizes_nest=True, compare_sizes=_SIZES,
    shortcuts=_FEWER_SIZES, most_dims=lambda classes: classes - 1,
    purpose="Separate known classes", default_size="One fewer than the classes",
)  # fmt: skip
PLS = Method(
    name="pls", title="PLS", estimator="pls:PLS", kind=d.REGRESSION, target=TargetUse.REQUIRED,
    large_input=LargeInput.FIT_ON_MOMENTS, sizes_nest=True,
    compare_sizes=(1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20),
    shortcuts=Shortcuts((1, 2, 3, 4, 5, 7, 10, 15, 20), sizes_nest=True),
    # Elsewhere its one or two columns are the linear model itself, and would always be smallest.
    compared_when=lambda has_classes, is_sparse: False, for_spectra=True,
    defaults={"scale": False},  # The preparation has settled that.
    purpose="Relate collinear columns, such as spectra, to a target",
    default_size="The fewest near the best score",
)  # fmt: skip
ISOMAP = Method(
    name="isomap", title="Isomap", estimator="isomap:Isomap", kind=d.DISTANCE_MAP,
    target=TargetUse.UNUSED, large_input=LargeInput.NEEDS_ALL_ROWS, sizes_nest=True,
    # With landmarks, its axes are sought among as many of the landmarks' own as were asked for.
    compare_sizes=_CURVED_SIZES, shortcuts=Shortcuts((2, 5, 20), False, {"landmarks": 500}),
    options=(o.NEIGHBORS, o.METRIC, o.LANDMARKS),
    purpose="Unroll a curved surface",
)  # fmt: skip
KERNEL_PCA = Method(
    name="kpca", title="Kernel PCA", estimator="kernel_pca:KernelPCA", kind=d.CURVED_AXES,
    target=TargetUse.UNUSED, large_input=LargeInput.NEEDS_ALL_ROWS, sizes_nest=True,
    compare_sizes=_CURVED_SIZES, shortcuts=Shortcuts(_CURVED_SIZES, True, {"landmarks": 500}),
    options=(o.KERNEL, o.GAMMA, o.DEGREE, o.LANDMARKS),
    defaults={"n_components": 2, "kernel": "rbf"},
    purpose="Find curved components",
)  # fmt: skip
SVD = Method(
    name="svd", title="Truncated SVD", estimator="svd:TruncatedSVD", kind=d.COMPONENTS,
    target=TargetUse.UNUSED, large_input=LargeInput.FIT_ON_MOMENTS, sizes_nest=True,
    compare_sizes=_SIZES, shortcuts=_FEWER_SIZES, options=(o.METRIC,),
    compared_when=lambda has_classes, is_sparse: is_sparse,
    purpose="Compress word counts without centring",
)  # fmt: skip

# Of candidates that tie in `compare`, the earlier is recommended, so the plainest come first.
METHODS = {
    method.name: method
    for method in (CORRELATION, CHI2, TREES, PCA, SVD, LDA, PLS, KERNEL_PCA, ISOMAP, TSNE, UMAP)
}

# What a model from `compare` holds in a method's place: all columns, or a user's transformer.
KEPT_COLUMNS = Method(
    name="columns", title="Kept columns", estimator="outside:KeptColumns", kind=d.SELECTION,
    target=TargetUse.UNUSED, large_input=LargeInput.NEEDS_ALL_ROWS, sizes_nest=False,
    compare_sizes=(),
)  # fmt: skip
TRANSFORMER = replace(
    KEPT_COLUMNS, name="transformer", title="Transformer", estimator="outside:Transformed",
    kind=d.AXES, column_prefix="dim",
)  # fmt: skip


def model_methods() -> dict[str, Method]:
    """All that a model's reducer can be."""
    return METHODS | {method.name: method for method in (KEPT_COLUMNS, TRANSFORMER)}
