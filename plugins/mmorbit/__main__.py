from mmorbit.cli import main

raise SystemExit(main())
