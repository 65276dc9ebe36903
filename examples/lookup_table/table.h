// Both sides run these functions, and the report keeps the sides apart.
#pragma once

struct Table {
  int squares[8];
};

__host__ __device__ inline int look_up(const Table &table, int index) {
  if (index < 0) {
    return table.squares[0];
  }
  if (index > 7) {
    return table.squares[7];
  }
  return table.squares[index];
}

__host__ __device__ inline int step(const Table &table, int index) {
  return look_up(table, index + 1) - look_up(table, index);
}
