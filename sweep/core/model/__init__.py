"""What is trained: the setting, the data, the start, the network and its Gram matrices."""
