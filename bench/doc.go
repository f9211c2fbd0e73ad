// Package bench measures the product against its floors, as ratios within one
// run. Its tests have the build tag bench, and `make bench` runs them. A missed
// target is printed, and is no failure: load moves these figures.
package bench
