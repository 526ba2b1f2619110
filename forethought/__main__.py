from forethought.cli.main import main

raise SystemExit(main())
