#!/bin/bash
# Prints what a drain would see now.
source ../../../components/kubernetes/shell/routes.sh

if routes_follow_at_once test; then echo yes; else echo no; fi
