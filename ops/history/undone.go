package history

import (
	"slices"

	"github.com/countersign/countersign/ops/lifecycle"
)

// markUndone says of each undo of these operations whether it has worked.
func (r *Reader) markUndone(operations ...*lifecycle.Brief) error {
	for _, o := range operations {
		worked, err := r.store.WorkedUndos(o)
		if err != nil {
			return err
		}
		o.Undos = slices.Clone(o.Undos)
		for i, link := range o.Undos {
			o.Undos[i].HasWorked = slices.ContainsFunc(worked, func(w lifecycle.UndoLink) bool { return w.ID == link.ID })
		}
	}
	return nil
}
