# Compiled II: 1

PE(0,0):
{
  NOT, [EAST, RED] (t=1, inv_iters=1)
} (idx_per_ii=0)

PE(1,0):
{
  CONSTANT -> [WEST, RED] (t=0, inv_iters=0)
} (idx_per_ii=0)

