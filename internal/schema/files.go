package schema

import (
	"context"

	"eim/internal/model"
	"eim/internal/store"
)

// UserFiles returns the user's model files, as Init stored them.
func UserFiles(ctx context.Context, tx store.Tx) ([]model.Source, error) {
	s, err := readState(ctx, tx)
	return userFiles(s.files), err
}

func userFiles(stored []storedFile) (user []model.Source) {
	for _, f := range stored {
		if f.User {
			user = append(user, model.Source{Name: f.Name, Text: f.Text})
		}
	}
	return user
}

// Stored returns the model that Init stored, which has no tables before Init.
func Stored(ctx context.Context, tx store.Tx) (*model.Model, error) {
	s, err := readStateIfAny(ctx, tx)
	if err != nil || s.files == nil {
		return &model.Model{}, err
	}
	return s.compile()
}
