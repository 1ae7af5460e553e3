#!/bin/sh
# One node of the demo: demo_node.sh DATA_FOLDER CARDS_FOLDER NAME SHARE [options of `fedtsc node init`]
set -eu
data=$1 cards=$2 name=$3 share=$4
shift 4
node=$data/node

[ -e "$node/node.json" ] || fedtsc node init "$node" --name "$name" "$@"
cp "$node/card.json" "$cards/.$name" && mv "$cards/.$name" "$cards/$name.json"
if [ ! -e "$node/datasets/gunpoint" ]; then
    python "$(dirname "$0")/demo_share.py" "$share" "$data/share.npz"
    fedtsc data add "$node" gunpoint "$data/share.npz" --allow plant --with north --with south
fi
for peer in plant north south; do
    [ "$peer" != "$name" ] || continue
    until [ -e "$cards/$peer.json" ]; do sleep 1; done
    fedtsc peers add "$node" "$cards/$peer.json"
done
exec fedtsc node serve "$node"
