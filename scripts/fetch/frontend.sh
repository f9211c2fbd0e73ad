#!/usr/bin/env bash
# What the sample front end in internal/testbed/frontend is built with.
set -euo pipefail
from_npm frontend vite@8.4.6 @vitejs/plugin-react@6.4.0 react@19.3.1 react-dom@19.3.1 @dnd-kit/core@6.3.1 sortablejs@1.15.7
