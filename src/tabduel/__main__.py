from tabduel.cli import main

main()
