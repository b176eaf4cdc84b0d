from wordbyword.cli import main

raise SystemExit(main())
