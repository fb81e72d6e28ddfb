"""Every kind of step, under the name that stands for it in a model file."""

from lowdim._prepare.encoding import Encoder
from lowdim._prepare.filling import Filler
from lowdim._prepare.pretreatment import SavitzkyGolay, ScatterCorrection
from lowdim._prepare.scaling import Logarithm, Scaler
from lowdim._prepare.step import Step
from lowdim._prepare.variable import ColumnChoice

STEPS: dict[str, type[Step]] = {
    "filler": Filler,
    "scatter correction": ScatterCorrection,
    "savitzky-golay": SavitzkyGolay,
    "scaler": Scaler,
    "logarithm": Logarithm,
    "column choice": ColumnChoice,
    "encoder": Encoder,
}
