from kobench.cli.app import main

main()
