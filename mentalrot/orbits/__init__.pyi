from ._timing import Timing as Timing
from ._timing import find_period as find_period
from ._orbits import Orbit as Orbit
from ._orbits import orbit_distances as orbit_distances
from ._orbit_model import OrbitModel as OrbitModel
from ._symmetry import pose_error as pose_error
from ._symmetry import symmetry_order as symmetry_order
