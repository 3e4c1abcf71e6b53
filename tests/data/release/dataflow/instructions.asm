# Compiled II: 5

PE(0,0):
{
  GRANT_PREDICATE, [$1], [NORTH, RED] -> [$0] (t=5, inv_iters=1)
} (idx_per_ii=0)
{
  PHI_START, [NORTH, RED], [$0] -> [$1] (t=1, inv_iters=0)
} (idx_per_ii=1)
{
  DATA_MOV, [$1] -> [EAST, RED] (t=2, inv_iters=0)
  ADD, [$1], [#1] -> [$1] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  ICMP_EQ, [$1], [#6] -> [NORTH, RED], [$0] (t=3, inv_iters=0)
} (idx_per_ii=3)
{
  GRANT_PREDICATE, [$0], [$0] -> [NORTH, RED] (t=4, inv_iters=0)
} (idx_per_ii=4)

PE(1,0):
{
  MUL, [$1], [NORTH, RED] -> [$0] (t=5, inv_iters=1)
} (idx_per_ii=0)
{
  STORE, [$0], [$8] (t=6, inv_iters=1)
} (idx_per_ii=1)
{
  GEP, [arg1], [WEST, RED] -> [$8] (t=3, inv_iters=0)
  DATA_MOV, [WEST, RED] -> [$1] (t=3, inv_iters=0)
} (idx_per_ii=3)

PE(0,1):
{
  GRANT_ONCE, [#0] -> [SOUTH, RED] (t=0, inv_iters=0)
  DATA_MOV, [SOUTH, RED] -> [$0] (t=5, inv_iters=1)
} (idx_per_ii=0)
{
  RETURN_VOID, [$0] (t=6, inv_iters=1)
} (idx_per_ii=1)
{
  NOT, [SOUTH, RED] -> [SOUTH, RED], [EAST, RED] (t=4, inv_iters=0)
} (idx_per_ii=4)

PE(1,1):
{
  GRANT_PREDICATE, [$1], [WEST, RED] -> [$0] (t=5, inv_iters=1)
} (idx_per_ii=0)
{
  GRANT_ONCE, [arg0] -> [$8] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  PHI, [$0], [$8] -> [SOUTH, RED], [$1] (t=4, inv_iters=0)
} (idx_per_ii=4)

