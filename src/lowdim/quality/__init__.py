"""How faithfully a reduced table keeps the neighbours and distances of the original."""

from lowdim.quality._scores import continuity, knn_recall, triplet_accuracy, trustworthiness

__all__ = ["continuity", "knn_recall", "triplet_accuracy", "trustworthiness"]
