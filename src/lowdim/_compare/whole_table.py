"""A problem's rows prepared all together: for the saved model and to explain, never to score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowdim._compare.problem import Problem
from lowdim._core.matrices import squared_norms
from lowdim._core.types import Array, Matrix
from lowdim._prepare.options import PrepareOptions
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey


@dataclass(frozen=True, eq=False)
class WholeTable:
    problem: Problem
    survey: Survey
    preparation: Preparation
    X: Matrix

    @classmethod
    def of(cls, problem: Problem, options: PrepareOptions, seed: int) -> "WholeTable":
        survey = Survey.of(problem.table, seed)
        preparation = Preparation.fit(survey, options)
        return cls(problem, survey, preparation, preparation.transform(problem.table))

    @cached_property
    def term_sizes(self) -> Array:
        """The root mean square of each column as an equation has it."""
        affine = self.preparation.affine()
        X = self.preparation.unscaled(self.problem.table) if affine else self.X
        return np.asarray(np.sqrt(squared_norms(X.T.astype(np.float64)) / X.shape[0]))
