from ._energy import Weights as Weights
from ._free_energy import free_energy as free_energy
from ._contrastive_divergence import fit_weights as fit_weights
from ._literal import Descent as Descent
from ._literal import literal_distances as literal_distances
from ._sampling import gibbs_samples as gibbs_samples
from ._rbm import GatedRBM as GatedRBM
from ._rbm import has_triton as has_triton
