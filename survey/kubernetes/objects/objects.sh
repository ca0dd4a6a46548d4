#!/bin/bash
# Reports which of the listed objects exist. Changes nothing.
source ./probe-objects.sh

STEP="looking up the listed objects"
probe_objects
