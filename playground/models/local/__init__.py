"""A model on this machine: llama.cpp in a child process."""
