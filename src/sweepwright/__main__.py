from sweepwright.cli.main import main

main()
