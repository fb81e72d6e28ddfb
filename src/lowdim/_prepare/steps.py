"""Every kind of step, under the name that stands for it in a model file."""

from lowdim._prepare.encoding import Encoder
from lowdim._prepare.filling import Filler
from lowdim._prepare.scaling import Logarithm, Scaler
from lowdim._prepare.step import Step

STEPS: dict[str, type[Step]] = {
    "filler": Filler,
    "scaler": Scaler,
    "logarithm": Logarithm,
    "encoder": Encoder,
}
