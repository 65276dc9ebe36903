template <class F> __global__ void apply(F f) { f(); }
