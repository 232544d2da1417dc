"""Thousands of independent maximum-likelihood fits at once, on CPU SIMD or CUDA.

>>> fits = emfit.fit("gmm", x, k=2)  # x: problems × observations × features
>>> fits.params["mean"], fits.to_frame(), fits.plot(0)

`emfit.models()` lists the models, and `emfit.options(model)` what each one takes.
"""

from typing import TYPE_CHECKING

from ._catalogue import devices, models, options
from ._files import read
from ._fits import Fits
from ._fitting import fit
from ._native import VERSION as __version__
from ._outcomes import ConvergenceWarning
from ._predicting import predict
from ._prediction import Prediction
from ._studying import rate, simulate, study
from ._tables import Rates, Study, Table

__all__ = [
    "ConvergenceWarning",
    "Fits",
    "Prediction",
    "Rates",
    "Study",
    "Table",
    "__version__",
    "devices",
    "fit",
    "models",
    "options",
    "predict",
    "rate",
    "read",
    "simulate",
    "study",
]

if TYPE_CHECKING:
    from .mixture import GaussianMixture as GaussianMixture
else:

    def __getattr__(name: str) -> type:
        """Leaves scikit-learn, which is optional and slow to import, until it is wanted."""
        if name != "GaussianMixture":
            raise AttributeError(f"module 'emfit' has no attribute {name!r}")
        from .mixture import GaussianMixture

        globals()[name] = GaussianMixture
        return GaussianMixture
