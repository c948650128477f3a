"""Where reports go and commands come from: transports, apart from formats."""
