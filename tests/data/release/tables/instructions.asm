# Compiled II: 5

PE(0,0):
{
  LOAD, [$0] -> [EAST, RED] (t=10, inv_iters=2)
} (idx_per_ii=0)
{
  LOAD, [NORTH, RED] -> [$1] (t=7, inv_iters=1)
} (idx_per_ii=2)
{
  AND, [$1], [#3] -> [$0] (t=8, inv_iters=1)
} (idx_per_ii=3)
{
  GEP, [#512], [$0] -> [$0] (t=9, inv_iters=1)
} (idx_per_ii=4)

PE(1,0):
{
  RETURN_VOID, [$1] (t=15, inv_iters=3)
  DATA_MOV, [NORTH, RED] -> [$1] (t=10, inv_iters=2)
} (idx_per_ii=0)
{
  GEP, [arg2], [WEST, RED] -> [$8] (t=11, inv_iters=2)
} (idx_per_ii=1)
{
  LOAD, [$8] -> [$0] (t=12, inv_iters=2)
} (idx_per_ii=2)
{
  ADD, [$0], [#1] -> [$0] (t=13, inv_iters=2)
} (idx_per_ii=3)
{
  STORE, [$0], [$8] (t=14, inv_iters=2)
} (idx_per_ii=4)

PE(0,1):
{
  GRANT_PREDICATE, [EAST, RED], [$1] -> [$0], [EAST, RED] (t=5, inv_iters=1)
} (idx_per_ii=0)
{
  GEP, [arg1], [$0] -> [SOUTH, RED] (t=6, inv_iters=1)
} (idx_per_ii=1)
{
  NOT, [EAST, RED] -> [$1] (t=4, inv_iters=0)
} (idx_per_ii=4)

PE(1,1):
{
  GRANT_ONCE, [#0] -> [$8] (t=0, inv_iters=0)
} (idx_per_ii=0)
{
  ADD, [WEST, RED], [#1] -> [$0] (t=6, inv_iters=1)
} (idx_per_ii=1)
{
  PHI_START, [$8], [$0] -> [$16] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  ICMP_SGE, [$16], [arg0] -> [WEST, RED], [$8] (t=3, inv_iters=0)
} (idx_per_ii=3)
{
  DATA_MOV, [$16] -> [WEST, RED] (t=4, inv_iters=0)
  DATA_MOV, [$1] -> [SOUTH, RED] (t=9, inv_iters=1)
  GRANT_PREDICATE, [$8], [$8] -> [$1] (t=4, inv_iters=0)
} (idx_per_ii=4)

