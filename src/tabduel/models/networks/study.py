"""What Shwartz-Ziv and Armon's protocol gives all of its networks."""

from tabduel.models.encoding import Encoding
from tabduel.models.space import Choice

STANDARDISED = Encoding("standard", one_hot=True, max_levels=100)
STUDY_TRAINING = {"patience": 100, "max_epochs": 1000}
STUDY_BATCH = Choice([512, 1024, 2048, 4096, 8192])
