from grncore.cli import main

raise SystemExit(main())
