# Three nodes and a client: docker compose -f deploy/compose.yaml run --build --rm client
# Only plant accepts connections, so north and south talk through it.
name: fedtsc-demo

x-base: &base
  build: { context: .., dockerfile: deploy/Dockerfile }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  plant:
    <<: *base
    command: [sh, /opt/demo/demo_node.sh, /data, /cards, plant, "0", --address, "plant:7700", --listen, "0.0.0.0:7700"]
    volumes: ["plant:/data", "cards:/cards"]
  north:
    <<: *base
    command: [sh, /opt/demo/demo_node.sh, /data, /cards, north, "1"]
    volumes: ["north:/data", "cards:/cards"]
  south:
    <<: *base
    command: [sh, /opt/demo/demo_node.sh, /data, /cards, south, "2"]
    volumes: ["south:/data", "cards:/cards"]
  client:
    <<: *base
    command: [python, /opt/demo/demo_client.py, /data/node]
    # The client is plant's operator, so it shares that node's folder and loopback.
    network_mode: service:plant
    volumes: ["plant:/data:ro"]
    healthcheck: { disable: true }
    depends_on:
      plant: { condition: service_healthy }
      north: { condition: service_healthy }
      south: { condition: service_healthy }

volumes:
  plant:
  north:
  south:
  # Stands in for sending the public cards to each other.
  cards:
