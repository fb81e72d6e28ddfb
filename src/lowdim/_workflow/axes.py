"""The findings on linear axes beyond the components: factors, variables and a calibration."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from lowdim._core.target import Target, known_targets
from lowdim._findings.calibration import Calibration, Influence, Predicted
from lowdim._findings.factors import Factors
from lowdim._findings.record import Reduction
from lowdim._findings.variables import VariableShares, rare_level_notes
from lowdim._workflow.sizing import Sizing

if TYPE_CHECKING:
    from lowdim._estimators.pca import PCA
    from lowdim._estimators.pls import PLS


def with_axes(record: Reduction, sizing: Sizing) -> Reduction:
    preparation, names = record.preparation, record.reduced_names
    if record.method.kind.predicts and record.target:
        return replace(record, calibration=_calibration(record, record.target, sizing))
    if record.components and record.model.reducer.makes_factors:
        fitted, test = cast("PCA", record.model.reducer.estimator), sizing.noise_test
        wording = {name: record.table.descriptions.get(name) for name in preparation.names}
        real = test.real_components if test else None
        factors = Factors.of(fitted, record.components, record.prepared, names, wording, real)
        record = replace(record, factors=factors, noise_test=test)
    if (written := record.written_axes) is None or not preparation.categories:
        return record
    variables = VariableShares.of(preparation, written.axes, names)
    notes = record.notes
    if variables.are_weighed:
        notes = notes + rare_level_notes(preparation, record.table, written.axes, names)
    return replace(record, variables=variables, notes=notes)


def _calibration(record: Reduction, target: Target, sizing: Sizing) -> Calibration:
    fitted, predicted = cast("PLS", record.model.reducer.estimator), sizing.predicted
    outcomes = [str(one) for one in getattr(fitted, "classes_", [target.name])]
    if predicted is None and target.task == "regress":
        table, rows = record.table, np.flatnonzero(known_targets(record.table))
        amounts = target.values(table)[rows], fitted.predict(record.prepared[rows])
        predicted = Predicted(target.name, table.row_names(rows), *amounts, held_out=False)
    influence = Influence.of(fitted, record.preparation, outcomes)
    return Calibration(influence, sizing.validation, predicted)
