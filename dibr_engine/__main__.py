from dibr_engine.cli import main

main()
