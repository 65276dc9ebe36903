#include "collector/gpu/graph_shape.h"

#include <stdlib.h>

struct census {
  unsigned nodes, kernels;
  bool has_hidden_nodes; /* as in a conditional node's body */
};

typedef CUresult node_lister(CUgraph, CUgraphNode *, size_t *);

static void count_nodes(CUgraph graph, node_lister *list, struct census *census) {
  enum { LAST_PLAIN_TYPE = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP };
  size_t count = 0;
  CUgraphNode *nodes = list(graph, NULL, &count) ? NULL : calloc(count + 1, sizeof *nodes);
  bool is_listed = nodes && (!count || !list(graph, nodes, &count));
  census->has_hidden_nodes |= !is_listed;
  for (size_t i = 0; is_listed && i < count; i++) {
    CUgraphNodeType type;
    CUgraph child;
    if (cuda.cuGraphNodeGetType(nodes[i], &type) || (int)type > LAST_PLAIN_TYPE) {
      census->has_hidden_nodes = true;
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      count_nodes(cuda.cuGraphChildGraphNodeGetGraph(nodes[i], &child) ? NULL : child, list, census);
    } else {
      census->nodes++;
      census->kernels += type == CU_GRAPH_NODE_TYPE_KERNEL;
    }
  }
  free(nodes);
}

struct graph_shape graph_shape_of(CUgraph graph) {
  struct census all = {0}, roots = {0};
  count_nodes(graph, cuda.cuGraphGetNodes, &all);
  count_nodes(graph, cuda.cuGraphGetRootNodes, &roots);
  return (struct graph_shape){all.nodes, !all.has_hidden_nodes && !all.kernels,
                              !all.has_hidden_nodes && roots.nodes > roots.kernels};
}
