import os

# The strictest layer: it aborts if two threads ever launch kernels at once.
os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
