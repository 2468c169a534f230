from nnlm.cli import main

main()
