from attractor.cli import main

main()
