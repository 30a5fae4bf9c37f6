from swarmrig.cli.main import main

main()
