from ._aperture import aperture_features as aperture_features
from ._aperture import pool as pool
from ._denoising import analogy as analogy
from ._denoising import denoising_errors as denoising_errors
from ._denoising import gating_errors as gating_errors
from ._aperture_features import ApertureFeatures as ApertureFeatures
