import sys

from ufldl_gui.app import main

sys.exit(main())
