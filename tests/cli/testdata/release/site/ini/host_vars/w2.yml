node_labels: {example.com/gpu: "true"}
