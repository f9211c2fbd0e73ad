package app

type jobsState struct{}

func (a *App) jobsArea() area { return area{} }
