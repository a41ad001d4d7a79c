from ufldl_core.cli import main

raise SystemExit(main())
