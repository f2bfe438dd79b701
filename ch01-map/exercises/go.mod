module github.com/rung/rung/ch01-map/exercises

go 1.26.0
