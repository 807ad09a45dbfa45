from ._search import SearchSettings as SearchSettings
from ._search import Searcher as Searcher
from ._search import check_neighbour_count as check_neighbour_count
from ._search import transforming_distances as transforming_distances
from ._neighbours import TransformingKNN as TransformingKNN
from ._neighbours import top_labels as top_labels
from ._neighbours import vote as vote
from ._augmented import AugmentedKNN as AugmentedKNN
