"""Which of two systems is the better, by how much, and would people notice?"""
