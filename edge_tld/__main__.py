from edge_tld.cli import main

main()
