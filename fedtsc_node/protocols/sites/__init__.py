"""Before training: P0's scales, and each partner's data held against P0's."""
