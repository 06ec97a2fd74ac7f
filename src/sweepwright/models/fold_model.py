"""One candidate, as fitted on one fold or on all rows."""

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.models.predictors.base import Predictor
from sweepwright.models.preprocessor import Preprocessor
from sweepwright.models.target_scale import TargetScale


@storable("fold_model")
class FoldModel:
    """One candidate's fitted preprocessor, predictor and target scale.

    `key` names the fold, the sample of rows and the recipe of `preprocessor`.
    """

    key: str
    preprocessor: Preprocessor | None
    predictor: Predictor
    scale: TargetScale | None

    def predict_matrix(self, x: Array) -> Array:
        """Predictions for a preprocessed matrix, with numbers in the target's own units."""
        output = self.predictor.predict(x)
        return output if self.scale is None else self.scale.back(output)
