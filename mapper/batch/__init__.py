"""Many kernels on many arrays. `run.py` tells the whole story; the public interface is `mapper batch`."""
